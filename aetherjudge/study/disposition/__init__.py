"""The study that plays nothing: it archives an earlier slice's engine, or promotes it under path E."""
