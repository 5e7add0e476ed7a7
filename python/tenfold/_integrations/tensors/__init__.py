"""Other libraries' arrays. None of those libraries is imported until one of its arrays arrives."""
