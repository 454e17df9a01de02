"""Checks of one model's assumptions. Each finding ends in something to do."""
