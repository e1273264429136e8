"""The engines that play only Aethermancer. `core/catalogue.py` gives them their keys."""
