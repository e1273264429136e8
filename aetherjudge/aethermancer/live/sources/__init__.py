"""Where frames come from: the mod over HTTP, or a hook's stream. Sources only read. Imports no kernel."""
