"""Each format draws a list of content, and keeps users' text from becoming markup."""
