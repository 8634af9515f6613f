package dev.bobbin.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.Optional;

/**
 * Captures the job's stdout and stderr, separate from each other and from Spark's log. Both go to
 * the submitter as frames on one channel (docs/store.md has the format), and on a node also to two
 * log files. A destination is disabled after its first failure, so each contains a prefix of the
 * output and the job never sees the exception.
 */
final class DriverOutputCapture {
  private static final byte START = 'S';
  private static final byte STDOUT = 'O';
  private static final byte STDERR = 'E';
  private static final byte TRUNCATED = 'T';
  private static final byte END = 'Z';
  private static final int HEADER_SIZE = 5;

  // Bobbin's own errors belong in Spark's log, also after System.err has been replaced.
  private final PrintStream sparkLog = System.err;
  private final Destination channel;
  private final JobStream stdout = new JobStream(STDOUT);
  private final JobStream stderr = new JobStream(STDERR);
  private volatile Optional<StdoutDescriptor> descriptor = Optional.empty();
  private long remainingCapacity;

  /** {@code maxSize} bounds the bytes that are written to {@code channel}. */
  DriverOutputCapture(OutputStream channel, long maxSize) {
    this.channel = new Destination(channel);
    this.remainingCapacity = maxSize;
    writeFrame(START, new byte[0], 0, 0);
  }

  /** Also writes to {@code driver.stdout} and {@code driver.stderr}, which YARN serves. */
  void addLogFiles(String directory) {
    try {
      stdout.openFile(new File(directory, "driver.stdout"));
      stderr.openFile(new File(directory, "driver.stderr"));
    } catch (IOException e) {
      logFailure(e);
    }
  }

  /**
   * Writes the timestamps for a report's timeline. YARN writes {@code launch_container.sh} once
   * localization is complete, so its modification time is the launch time.
   */
  void writeStartTimes(String directory) {
    long launchTimeMillis = new File("launch_container.sh").lastModified();
    String times = "launched " + launchTimeMillis + "\nbegan " + System.currentTimeMillis() + "\n";
    try {
      Files.write(new File(directory, "bobbin.times").toPath(), times.getBytes(UTF_8));
    } catch (IOException e) {
      logFailure(e);
    }
  }

  OutputStream getStdout() {
    return stdout;
  }

  OutputStream getStderr() {
    return stderr;
  }

  /**
   * Redirects the JVM's stdout, and for a JVM job its stderr. Python jobs also print through the
   * JVM, for example with the console sink.
   */
  @SuppressWarnings("JdkObsolete") // Java 8 accepts only a charset's name.
  void captureJvmStreams(boolean isJvmJob)
      throws IOException, InterruptedException, ReflectiveOperationException {
    // Spark's logging binds to the standard streams on first use, so initialize it before they are
    // replaced.
    Class<?> sparkConf = Class.forName("org.apache.spark.SparkConf");
    sparkConf.getMethod("log").invoke(sparkConf.getConstructor(boolean.class).newInstance(false));
    try {
      JobLogAppender.install(stderr);
    } catch (LinkageError | ClassCastException unsupportedBackend) {
      sparkLog.println(
          "Bobbin cannot forward the job's log without Log4j 2: " + unsupportedBackend);
    }

    PrintStream out = new PrintStream(isJvmJob ? redirectDescriptor() : stdout, true, "UTF-8");
    System.setOut(out);
    setScalaStream("setOutDirect", out);
    if (isJvmJob) {
      PrintStream err = new PrintStream(stderr, true, "UTF-8");
      System.setErr(err);
      setScalaStream("setErrDirect", err);
    }
  }

  /** Writes each stream's byte count, which lets a reader verify that its output is complete. */
  void finish() {
    try {
      if (descriptor.isPresent()) {
        descriptor.get().drain();
      }
    } catch (IOException e) {
      logFailure(e);
    }
    writeByteCounts();
  }

  private OutputStream redirectDescriptor() throws IOException, InterruptedException {
    try {
      descriptor = Optional.of(StdoutDescriptor.redirect(stdout));
      return descriptor.get();
    } catch (ReflectiveOperationException | RuntimeException unsupportedJava) {
      sparkLog.println("Bobbin cannot capture file descriptor 1 on this Java: " + unsupportedJava);
      return stdout;
    }
  }

  private synchronized void writeByteCounts() {
    byte[] counts =
        ByteBuffer.allocate(2 * Long.BYTES)
            .putLong(stdout.byteCount)
            .putLong(stderr.byteCount)
            .array();
    writeFrame(END, counts, 0, counts.length);
    channel.close();
  }

  // Scala's Console caches the standard streams when it is initialized.
  private static void setScalaStream(String setter, PrintStream stream)
      throws ReflectiveOperationException {
    Class<?> console = Class.forName("scala.Console$");
    console
        .getMethod(setter, PrintStream.class)
        .invoke(console.getField("MODULE$").get(null), stream);
  }

  private synchronized void append(JobStream stream, byte[] bytes, int offset, int length) {
    stream.byteCount += length;
    stream.file.ifPresent(file -> file.write(bytes, offset, length));
    if (remainingCapacity >= 0) {
      remainingCapacity -= HEADER_SIZE + (long) length;
      if (remainingCapacity >= 0) {
        writeFrame(stream.type, bytes, offset, length);
      } else {
        writeFrame(TRUNCATED, bytes, 0, 0);
      }
    }
  }

  private void writeFrame(byte type, byte[] bytes, int offset, int length) {
    ByteBuffer frame = ByteBuffer.allocate(HEADER_SIZE + length);
    frame.put(type).putInt(length).put(bytes, offset, length);
    channel.write(frame.array(), 0, frame.capacity());
  }

  private void logFailure(IOException failure) {
    sparkLog.println("Bobbin could not write a copy of the driver's output: " + failure);
  }

  private final class JobStream extends OutputStream {
    private static final int MAX_FRAME_SIZE = 1 << 16;

    private final byte type;
    private Optional<Destination> file = Optional.empty();
    private long byteCount;

    JobStream(byte type) {
      this.type = type;
    }

    void openFile(File path) throws IOException {
      file = Optional.of(new Destination(new FileOutputStream(path)));
    }

    @Override
    public void write(int value) {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
      for (int written = 0; written < length; written += MAX_FRAME_SIZE) {
        append(this, bytes, offset + written, Math.min(MAX_FRAME_SIZE, length - written));
      }
    }
  }

  /** A stream that discards all writes after its first failure. */
  private final class Destination {
    private final OutputStream target;
    private boolean open = true;

    Destination(OutputStream target) {
      this.target = target;
    }

    void write(byte[] bytes, int offset, int length) {
      try {
        if (open) {
          target.write(bytes, offset, length);
        }
      } catch (IOException e) {
        open = false;
        logFailure(e);
      }
    }

    void close() {
      try {
        if (open) {
          open = false;
          target.close();
        }
      } catch (IOException e) {
        logFailure(e);
      }
    }
  }
}
