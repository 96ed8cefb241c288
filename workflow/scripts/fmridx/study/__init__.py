"""The study: its validated config, and the analyses that it asks for."""
