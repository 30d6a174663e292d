"""DOTA's oriented boxes."""
