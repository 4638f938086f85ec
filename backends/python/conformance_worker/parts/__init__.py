"""Names the parts of torch.compile that a program meets, and switches them off."""
