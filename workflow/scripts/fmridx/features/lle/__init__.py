"""Modified locally linear embedding of a scan on its voxel grid."""
