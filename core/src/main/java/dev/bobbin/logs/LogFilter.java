package dev.bobbin.logs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.bobbin.api.LogQuery;
import dev.bobbin.text.Redaction;
import dev.bobbin.text.Secrets;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.StringUtils;

/**
 * Applies a {@link LogQuery} to one file. Each read emits only what is new since the previous read.
 */
public final class LogFilter {
  private static final int ESTIMATED_LINE_BYTES = 512;
  private static final long MAX_BUFFER_SIZE = 32 << 20;

  private final LogQuery query;
  private final UnaryOperator<String> lineMasker;
  private final Consumer<byte[]> sink;
  private final LineSplitter lineSplitter = new LineSplitter(this::filterLine);
  private final Deque<String> bufferedLines = new ArrayDeque<>();
  private long bufferedCharacterCount;
  private boolean buffering;
  private boolean inSecret;
  private long position;

  public LogFilter(LogQuery query, Consumer<byte[]> sink) {
    this(query, Redaction.DEFAULT, sink);
  }

  /** {@code redaction} applies to a container's launch files. */
  public LogFilter(LogQuery query, Redaction redaction, Consumer<byte[]> sink) {
    this.lineMasker = redaction.createLineMasker();
    this.query = query;
    this.sink = sink;
    this.buffering = query.tail().isPresent();
  }

  /**
   * {@code lastRead} means that no further call follows. Returns false if the file was rolled over
   * since the previous call.
   */
  public boolean readNewBytes(LogFile file, boolean lastRead) throws IOException {
    boolean rolled = file.getLength() < position;
    position = rolled ? 0 : position;
    if (buffering) {
      readTail(file);
    } else {
      boolean unfiltered =
          query.grep().isEmpty() && query.tail().isEmpty() && query.part() != LogQuery.Part.LAUNCH;
      // The position advances with each block, so that a failed read is resumed and not repeated.
      long end =
          file.read(
              position,
              (unfiltered ? sink : lineSplitter).andThen(block -> position += block.length));
      // The end offset also counts the bytes that were not retained.
      position = end;
    }
    if (lastRead) {
      lineSplitter.finish();
    }
    buffering = false;
    while (!bufferedLines.isEmpty()) {
      emitLine(bufferedLines.removeFirst());
    }
    return !rolled;
  }

  /**
   * Reads increasingly long tails, until the first line, which may be partial, is not among the
   * requested lines.
   */
  private void readTail(LogFile file) throws IOException {
    int requestedLineCount = query.tail().orElseThrow();
    for (long tailSize =
            query.grep().isPresent() || query.part() == LogQuery.Part.LAUNCH
                ? file.getLength()
                : (requestedLineCount + 1L) * ESTIMATED_LINE_BYTES;
        ;
        tailSize *= 8) {
      long offset = Math.max(0, file.getLength() - tailSize);
      lineSplitter.finish();
      bufferedLines.clear();
      bufferedCharacterCount = 0;
      AtomicLong lineFeedCount = new AtomicLong();
      position =
          file.read(
              offset,
              block -> {
                lineFeedCount.addAndGet(
                    offset == 0
                        ? 0
                        : StringUtils.countMatches(new String(block, ISO_8859_1), '\n'));
                lineSplitter.accept(block);
              });
      if (offset == 0 || lineFeedCount.get() > requestedLineCount || tailSize > MAX_BUFFER_SIZE) {
        return;
      }
    }
  }

  private void emitLine(String line) {
    sink.accept((line + "\n").getBytes(UTF_8));
  }

  private void filterLine(String line) {
    String maskedLine = query.part() == LogQuery.Part.LAUNCH ? lineMasker.apply(line) : line;
    if (inSecret
        || (!maskedLine.equals(line)
            && line.startsWith("export ")
            && maskedLine.endsWith(Secrets.MASK))) {
      // A secret's value may span several lines.
      maskedLine = inSecret ? Secrets.MASK : maskedLine;
      inSecret = !line.endsWith("\"");
    }
    if (query.grep().isPresent() && !query.grep().get().matcher(maskedLine).find()) {
      return;
    }
    if (!buffering) {
      emitLine(maskedLine);
      return;
    }
    bufferedLines.addLast(maskedLine);
    bufferedCharacterCount += maskedLine.length();
    while (bufferedLines.size() > query.tail().orElseThrow()
        || bufferedCharacterCount > MAX_BUFFER_SIZE) {
      bufferedCharacterCount -= bufferedLines.removeFirst().length();
    }
  }
}
