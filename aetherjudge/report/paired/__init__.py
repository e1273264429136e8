"""What the report of a paired study shows. The notebooks call these modules."""
