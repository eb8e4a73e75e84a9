"""What every page is made of: templates, charts, and how numbers are written."""
