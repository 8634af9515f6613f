package dev.bobbin.logs;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * Decodes the frames in which a driver sends its output: a type byte, a 4-byte length and a
 * payload. The input may end at any byte, and be resumed at {@link #getOffset}.
 */
final class ChannelDecoder {
  private static final int HEADER_SIZE = 5;
  private static final int MAX_PAYLOAD_SIZE = 1 << 16;

  private final Sink sink;
  private final ByteBuffer input = ByteBuffer.allocate(2 * (HEADER_SIZE + MAX_PAYLOAD_SIZE));
  // Adjacent frames of one stream are joined, since a JVM job sends one or two for each line.
  private final ByteArrayOutputStream batch = new ByteArrayOutputStream();
  private boolean batchIsStderr;
  private long offset;
  private boolean truncated;
  private Optional<ByteCounts> finalCounts = Optional.empty();

  interface Sink {
    void accept(boolean stderr, byte[] bytes);
  }

  /** How many bytes the job wrote to each stream. */
  record ByteCounts(long stdout, long stderr) {}

  ChannelDecoder(Sink sink) {
    this.sink = sink;
  }

  /** How many bytes of the channel have been read. */
  long getOffset() {
    return offset;
  }

  /** Whether the channel has reached its size limit, so that later output is only on the node. */
  boolean isTruncated() {
    return truncated;
  }

  /** Present once the driver has written its last byte. */
  Optional<ByteCounts> getFinalCounts() {
    return finalCounts;
  }

  /** Sends each complete frame to the sink as it arrives, until the end of {@code in}. */
  void decode(InputStream in) throws IOException {
    int count;
    while ((count = in.read(input.array(), input.position(), input.remaining())) >= 0) {
      offset += count;
      input.position(input.position() + count).flip();
      try {
        decodeFrames();
      } finally {
        input.compact();
        flushBatch();
      }
    }
  }

  private void decodeFrames() throws IOException {
    while (input.remaining() >= HEADER_SIZE) {
      byte type = input.get(input.position());
      int length = input.getInt(input.position() + 1);
      if (length < 0 || length > MAX_PAYLOAD_SIZE || (type == 'Z' && length < 2 * Long.BYTES)) {
        throw new IOException("the output channel has a frame of invalid length " + length);
      }
      int start = input.position() + HEADER_SIZE;
      if (input.limit() - start < length) {
        return;
      }
      input.position(start + length);
      switch (type) {
        case 'O', 'E' -> addToBatch(type == 'E', start, length);
        case 'T' -> truncated = true;
        case 'Z' ->
            finalCounts =
                Optional.of(
                    new ByteCounts(input.getLong(start), input.getLong(start + Long.BYTES)));
        default -> {
          // The start frame has no content, and a newer driver may send other types.
        }
      }
    }
  }

  private void addToBatch(boolean stderr, int start, int length) {
    if (stderr != batchIsStderr) {
      flushBatch();
      batchIsStderr = stderr;
    }
    batch.write(input.array(), start, length);
  }

  private void flushBatch() {
    if (batch.size() > 0) {
      byte[] bytes = batch.toByteArray();
      batch.reset();
      sink.accept(batchIsStderr, bytes);
    }
  }
}
