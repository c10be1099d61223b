"""What happens to a package after publishing: yanks, deprecation, reports and blocks."""
