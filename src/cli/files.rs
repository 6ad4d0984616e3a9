//! The flags that name input and output files, and printing a result of rows.
