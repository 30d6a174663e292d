"""One folder for each format, with its reader and its writer. The files beside them are what formats share."""
