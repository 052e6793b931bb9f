"""What builds and checks the site. None of it is installed with the package."""
