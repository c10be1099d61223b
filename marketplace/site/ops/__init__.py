"""Running a site: probes, metrics, logs, start-up checks, backups."""
