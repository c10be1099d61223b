"""Reading, checking and drawing packages. The site and the command line share it."""
