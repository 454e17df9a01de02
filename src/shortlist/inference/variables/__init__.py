"""A model's effects by variable and not by column: one joint test and a readable size for each."""
