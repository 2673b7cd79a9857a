"""One module for each HTTP library. Each function takes the method that it stands in for, then its arguments."""
