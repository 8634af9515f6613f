package dev.bobbin.node;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.file.Path;

/**
 * A JVM job's stdout, including output that bypasses {@code System.out}: a child started with
 * {@code inheritIO}, native code, or {@code FileDescriptor.out}. File descriptor 1 becomes a pipe,
 * which is drained before each write to this stream to preserve the order of the output.
 */
final class StdoutDescriptor extends OutputStream {
  private static final long MAX_POLL_INTERVAL_MILLIS = 50;

  private final OutputStream target;
  private final InputStream pipe;
  private final byte[] buffer = new byte[1 << 16];

  private StdoutDescriptor(OutputStream target, InputStream pipe) {
    this.target = target;
    this.pipe = pipe;
  }

  /**
   * Must be called before {@code System.out} is replaced. Uses reflection on JDK packages that
   * Spark opens.
   */
  static StdoutDescriptor redirect(OutputStream target)
      throws IOException, InterruptedException, ReflectiveOperationException {
    // Java has no public dup2.
    Method dup2 =
        Class.forName("sun.nio.ch.InheritedChannel")
            .getDeclaredMethod("dup2", int.class, int.class);
    dup2.setAccessible(true);
    Field fdField = FileDescriptor.class.getDeclaredField("fd");
    fdField.setAccessible(true);
    Field delegateField = FilterOutputStream.class.getDeclaredField("out");
    delegateField.setAccessible(true);

    Path path = OutputPipe.createNamedPipe();
    try (RandomAccessFile writeEnd = new RandomAccessFile(path.toFile(), "rw")) {
      StdoutDescriptor stdout = new StdoutDescriptor(target, new FileInputStream(path.toFile()));
      // A Log4j appender may reference the original System.out, and Spark's log must not reach the
      // job's stdout.
      System.out.flush();
      delegateField.set(System.out, System.err);
      dup2.invoke(null, fdField.getInt(writeEnd.getFD()), 1);
      Thread poller = new Thread(stdout::poll, "bobbin-stdout");
      poller.setDaemon(true);
      poller.start();
      return stdout;
    } finally {
      OutputPipe.deleteNamedPipe(path);
    }
  }

  @Override
  public void write(int value) throws IOException {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
    drain();
    target.write(bytes, offset, length);
  }

  /** Copies the bytes that are in the pipe to the target. Returns false if there were none. */
  synchronized boolean drain() throws IOException {
    int available = pipe.available();
    for (int remaining = available; remaining > 0; ) {
      int count = pipe.read(buffer, 0, Math.min(remaining, buffer.length));
      target.write(buffer, 0, count);
      remaining -= count;
    }
    return available > 0;
  }

  // A blocking read would consume bytes outside the lock, and a later write could reach the target
  // before them.
  private void poll() {
    try {
      long interval = 0;
      while (true) {
        interval = drain() ? 0 : Math.min(interval + 1, MAX_POLL_INTERVAL_MILLIS);
        Thread.sleep(interval);
      }
    } catch (IOException | InterruptedException e) {
      System.err.println("Bobbin could not read the driver's stdout: " + e);
    }
  }
}
