"""The simulator, its content tables and their compiler."""
