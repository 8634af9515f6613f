package dev.bobbin.logs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.function.Consumer;

/**
 * Splits bytes into lines, in constant memory. A line over {@code MAX_LINE_BYTES} is emitted in
 * several parts.
 */
public final class LineSplitter implements Consumer<byte[]> {
  private static final int MAX_LINE_BYTES = 1 << 16;

  private final Consumer<String> sink;
  private byte[] line = new byte[256];
  private int length;

  /** {@code sink} receives each line decoded as UTF-8, without its line feed. */
  public LineSplitter(Consumer<String> sink) {
    this.sink = sink;
  }

  @Override
  public void accept(byte[] bytes) {
    for (byte next : bytes) {
      if (next == '\n' || length == MAX_LINE_BYTES) {
        emitLine();
      } else if (length == line.length) {
        line = Arrays.copyOf(line, 2 * length);
      }
      if (next != '\n') {
        line[length++] = next;
      }
    }
  }

  /** Emits the last line if it has no line feed. */
  public void finish() {
    if (length > 0) {
      emitLine();
    }
  }

  private void emitLine() {
    sink.accept(new String(line, 0, length, UTF_8));
    length = 0;
  }
}
