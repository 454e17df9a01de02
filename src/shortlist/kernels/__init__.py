"""Compiled loops and their drivers: arrays in, arrays out, no names and no pandas."""
