"""Small statistics that several stages share."""
