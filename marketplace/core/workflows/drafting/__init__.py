"""What `sandmarket init` writes: a manifest and a README, worked out from the code."""
