//! Reading and writing files, which every compute command shares.
