"""The benchmark: what this machine does in a second, beside a yardstick."""
