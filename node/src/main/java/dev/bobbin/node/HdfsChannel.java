package dev.bobbin.node;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.security.PrivilegedAction;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.StreamCapabilities;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * An HDFS file that a background thread appends to and flushes, so that the job does not block on
 * HDFS. After a failure the file is deleted, so that readers fall back to the node's log files.
 */
final class HdfsChannel extends OutputStream {
  private static final int MAX_PENDING_BYTES = 8 << 20;
  // An open block counts in full against a space quota.
  private static final long BLOCK_SIZE = 32 << 20;
  // Hadoop stops a shutdown hook after 30 seconds.
  private static final long TIMEOUT_SECONDS = 15;
  private static final long MIN_FLUSH_INTERVAL_MILLIS = 50;

  private final Path path;
  private final Configuration configuration;
  private final ByteArrayOutputStream pending = new ByteArrayOutputStream();
  private String failure = "";
  private boolean closing;
  private boolean flushed;

  HdfsChannel(Path path, Configuration configuration) throws IOException {
    this.path = path;
    this.configuration = configuration;
    UserGroupInformation user = UserGroupInformation.getCurrentUser();
    Thread writer =
        new Thread(() -> user.doAs((PrivilegedAction<Boolean>) this::writeFile), "bobbin-channel");
    writer.setDaemon(true);
    writer.start();
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
    waitUntil(() -> pending.size() < MAX_PENDING_BYTES);
    pending.write(bytes, offset, length);
    if (pending.size() == length || pending.size() >= MAX_PENDING_BYTES) {
      notifyAll();
    }
  }

  /** Blocks until every byte is visible to readers. */
  @Override
  public synchronized void close() throws IOException {
    closing = true;
    notifyAll();
    waitUntil(() -> flushed);
  }

  /**
   * An interrupt is intended for the job's code, so it does not end the wait, and the interrupt
   * status is restored.
   */
  private synchronized void waitUntil(BooleanSupplier condition) throws IOException {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(TIMEOUT_SECONDS);
    boolean interrupted = false;
    while (failure.isEmpty() && !condition.getAsBoolean()) {
      long remaining = deadline - System.nanoTime();
      if (remaining <= 0) {
        fail("no progress in " + TIMEOUT_SECONDS + " seconds");
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, remaining);
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    requireNoFailure();
  }

  private boolean writeFile() {
    // An uncached FileSystem, since jobs often close the shared instance.
    try (FileSystem fileSystem = FileSystem.newInstance(path.toUri(), configuration)) {
      try {
        copyTo(
            fileSystem.create(
                path,
                new FsPermission((short) 0600),
                false,
                1 << 16,
                fileSystem.getDefaultReplication(path),
                BLOCK_SIZE,
                null));
        return true;
      } catch (IOException | InterruptedException | RuntimeException e) {
        fail(e.toString());
        fileSystem.delete(path, false);
      }
    } catch (IOException e) {
      fail(e.toString());
    }
    return false;
  }

  /**
   * Leaves {@code file} open: closing the file system closes it later, without delaying readers.
   */
  private void copyTo(FSDataOutputStream file) throws IOException, InterruptedException {
    if (!file.hasCapability(StreamCapabilities.HSYNC)) {
      file.close();
      throw new IOException("the file system does not support hflush");
    }
    while (true) {
      byte[] batch = takeBatch();
      if (batch.length == 0) {
        return;
      }
      file.write(batch);
      file.hflush();
    }
  }

  /** Returns an empty batch once the channel is closed and no bytes are pending. */
  private synchronized byte[] takeBatch() throws IOException, InterruptedException {
    while (pending.size() == 0 && !closing && failure.isEmpty()) {
      wait();
    }
    awaitMoreBytes();
    requireNoFailure();
    byte[] batch = pending.toByteArray();
    pending.reset();
    flushed = batch.length == 0;
    notifyAll();
    return batch;
  }

  @SuppressWarnings("WaitNotInLoop") // An early wakeup only makes the batch smaller.
  private synchronized void awaitMoreBytes() throws InterruptedException {
    if (!closing && pending.size() < MAX_PENDING_BYTES) {
      wait(MIN_FLUSH_INTERVAL_MILLIS);
    }
  }

  private synchronized void fail(String reason) {
    if (!flushed) {
      failure = reason;
      notifyAll();
    }
  }

  private synchronized void requireNoFailure() throws IOException {
    if (!failure.isEmpty()) {
      throw new IOException(path + ": " + failure);
    }
  }
}
