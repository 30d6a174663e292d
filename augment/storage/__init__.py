"""Where bytes come from and go to: files, archives, URLs and their listings."""
