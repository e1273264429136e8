"""Tables, figures, banners and HTML."""
