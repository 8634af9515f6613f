package dev.bobbin.sandbox.daemon;

import java.net.InetAddress;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.hdfs.server.namenode.AuditLogger;

/** Counts HDFS calls, so that a sandbox that only stock clients use is not considered idle. */
public final class HdfsCallCounter implements AuditLogger {
  // Static because the NameNode instantiates this class.
  private static final AtomicLong CALL_COUNT = new AtomicLong();

  static long getCallCount() {
    return CALL_COUNT.get();
  }

  @Override
  public void initialize(Configuration configuration) {}

  @Override
  public void logAuditEvent(
      boolean succeeded,
      String user,
      InetAddress address,
      String command,
      String source,
      String target,
      FileStatus status) {
    CALL_COUNT.incrementAndGet();
  }
}
