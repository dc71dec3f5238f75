"""What each figure and table shows. These modules make charts and tables as data, and draw nothing."""
