export interface SourceStatus {
  source: string;
  held: number;
  oldest: string | null;
  faults_24h: number;
  allow_all: boolean;
  /** Only for a poll driver. */
  last_poll?: string | null;
}

export interface QueueStatus {
  queue: string;
  waiting: number;
  /** How many of those have failed at least once, and with what. */
  stuck: number;
  error: string | null;
  since: string;
}

/** A tenant's state in counts and our own words. It holds no outside text. */
export interface Status {
  owner: string;
  quarantine_repo: string;
  status_issue: number | null;
  config_sha: string | null;
  paused: boolean;
  sources: SourceStatus[];
  /** Held items that have no issue yet. */
  unshown: number;
  lanes: QueueStatus[];
  /** Other work that is failing. */
  jobs: QueueStatus[];
  /** What the owner is being told, in Markdown. */
  notices: string[];
}
