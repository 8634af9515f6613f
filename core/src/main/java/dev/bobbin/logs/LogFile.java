package dev.bobbin.logs;

import java.io.IOException;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.commons.io.function.IOConsumer;

/** A log file in any location, with the length that it had when it was listed. */
public final class LogFile {
  private static final String METADATA_PREFIX = "bobbin.";
  private static final Set<String> LAUNCH_FILES =
      Set.of("launch_container.sh", "directory.info", "prelaunch.out", "prelaunch.err");

  private final String container;
  private final String name;
  private final long length;
  private final long missingBytes;
  private final IOConsumer<LogCursor> reader;

  LogFile(String container, String name, long length, IOConsumer<LogCursor> reader) {
    this(container, name, length, 0, reader);
  }

  LogFile(
      String container, String name, long length, long missingBytes, IOConsumer<LogCursor> reader) {
    this.missingBytes = missingBytes;
    this.container = container;
    this.name = name;
    this.length = length;
    this.reader = reader;
  }

  public String getContainer() {
    return container;
  }

  public String getName() {
    return name;
  }

  public long getLength() {
    return length;
  }

  /**
   * The number of bytes that cannot be read, because only the file's start and end were retained.
   */
  long getMissingBytes() {
    return missingBytes;
  }

  public String getTitle() {
    return container + ", " + name;
  }

  /** Whether it holds the job's stdout or stderr, as captured by the driver wrapper. */
  public boolean isOutput() {
    return name.equals(LocalDriverOutput.STDOUT) || name.equals(LocalDriverOutput.STDERR);
  }

  public boolean isLaunchFile() {
    return LAUNCH_FILES.contains(name);
  }

  /** Whether a file called {@code name} may contain evidence of a failure. */
  public static boolean isLog(String name) {
    return !name.startsWith(METADATA_PREFIX)
        && (!LAUNCH_FILES.contains(name) || name.endsWith(".err"));
  }

  /** Whether it holds Bobbin's internal data, such as {@code bobbin.times}, instead of a log. */
  public boolean isMetadata() {
    return name.startsWith(METADATA_PREFIX);
  }

  /**
   * Sends the bytes from {@code offset} to the file's current end to {@code sink}, and returns the
   * end offset.
   */
  public long read(long offset, Consumer<byte[]> sink) throws IOException {
    LogCursor cursor = new LogCursor(name, offset, sink);
    if (offset < length) {
      reader.accept(cursor);
    }
    return cursor.getPosition();
  }

  public void forEachLine(long offset, Consumer<String> sink) throws IOException {
    LineSplitter lines = new LineSplitter(sink);
    read(offset, lines);
    lines.finish();
  }
}
