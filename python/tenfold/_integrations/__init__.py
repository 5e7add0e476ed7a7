"""What tenfold needs to work with other libraries. None is imported before it is used."""
