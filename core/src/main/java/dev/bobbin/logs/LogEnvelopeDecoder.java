package dev.bobbin.logs;

import java.io.OutputStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Strips YARN's envelope from a log, and writes the bytes after a cursor's position to that cursor.
 * The content is delimited by its length, since a log may itself contain the envelope's text:
 *
 * <pre>
 * LogType:driver.stdout
 * LogLength:SIZE OF THE WHOLE FILE
 * LogContents:
 * THE FILE'S TAILEnd of LogType:driver.stdout
 * </pre>
 */
final class LogEnvelopeDecoder extends OutputStream {
  private static final Pattern LENGTH_HEADER = Pattern.compile("LogLength:(\\d{1,18})");
  private static final int MAX_HEADER_LINE_LENGTH = 1024;

  private final LogCursor cursor;
  private final long tailSize;
  private final StringBuilder line = new StringBuilder();
  private long fileLength = -1;
  private long fileOffset = -1;
  private boolean complete;

  /** {@code tailSize} is the number of bytes that were requested from the end of the file. */
  LogEnvelopeDecoder(LogCursor cursor, long tailSize) {
    this.cursor = cursor;
    this.tailSize = tailSize;
  }

  /** Whether the cursor has reached the end of a copy of the file. */
  boolean isComplete() {
    return complete;
  }

  /**
   * If the tail starts after the cursor's position, returns the tail size that would have reached
   * it; otherwise 0.
   */
  long getRequiredTailSize() {
    return fileOffset > cursor.getPosition() ? fileLength - cursor.getPosition() : 0;
  }

  @Override
  public void write(int value) {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int count) {
    int index = offset;
    while (index < offset + count && getRequiredTailSize() == 0) {
      if (fileOffset < 0) {
        readHeader(bytes[index++]);
      } else {
        int consumedCount = (int) Math.min(offset + count - index, fileLength - fileOffset);
        int duplicateCount = (int) Math.min(consumedCount, cursor.getPosition() - fileOffset);
        cursor.write(bytes, index + duplicateCount, consumedCount - duplicateCount);
        index += consumedCount;
        fileOffset += consumedCount;
      }
      if (fileOffset >= 0 && fileOffset == fileLength) {
        // With rolling log aggregation, a longer copy of the file may follow.
        complete = true;
        fileOffset = -1;
        fileLength = -1;
      }
    }
  }

  private void readHeader(byte character) {
    if (character != '\n') {
      if (line.length() < MAX_HEADER_LINE_LENGTH) {
        line.append((char) character);
      }
      return;
    }
    Matcher match = LENGTH_HEADER.matcher(line);
    if (match.matches()) {
      fileLength = Long.parseLong(match.group(1));
    } else if (fileLength >= 0 && "LogContents:".contentEquals(line)) {
      fileOffset = Math.max(0, fileLength - tailSize);
    }
    line.setLength(0);
  }
}
