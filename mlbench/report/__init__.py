"""Reports: `content` says what there is to tell, and `formats` and `plots` draw it."""
