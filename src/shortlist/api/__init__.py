"""The public functions. They check options, and hand the work to the layers below."""
