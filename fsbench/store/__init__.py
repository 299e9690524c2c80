"""Records on disk: one immutable HDF5 file each, named by a hash of its inputs."""
