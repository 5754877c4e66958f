"""Other tools' interfaces: Hadoop's configuration, generic options, `fs` and Streaming; mrjob."""
