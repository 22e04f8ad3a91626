"""Changes, their stages and the gates between them."""
