"""Exact subset search and model averaging for least squares. Start reading at `engine`."""
