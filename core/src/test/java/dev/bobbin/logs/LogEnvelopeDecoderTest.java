package dev.bobbin.logs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;

class LogEnvelopeDecoderTest {
  private static final String ENVELOPE_LIKE_CONTENT =
      "End of LogType:x\nLogLength:3\nLogContents:\n";

  @Property(seed = "1", tries = 500)
  void emitsExactlyUnreadBytesOrRequestsLongerTail(
      @ForAll @IntRange(max = 200) int length,
      @ForAll @IntRange(max = 200) int requestedOffset,
      @ForAll @IntRange(min = 1, max = 250) int tailSize,
      @ForAll @IntRange(min = 1, max = 90) int chunkSize) {
    String content = ENVELOPE_LIKE_CONTENT.repeat(5).substring(0, length);
    int cursorOffset = Math.min(requestedOffset, length);
    ByteArrayOutputStream emitted = new ByteArrayOutputStream();
    LogCursor cursor = new LogCursor("x", emitted::writeBytes);
    cursor.write(content.getBytes(UTF_8), 0, cursorOffset);
    LogEnvelopeDecoder decoder = new LogEnvelopeDecoder(cursor, tailSize);

    byte[] response = wrapInEnvelope(content, tailSize).getBytes(UTF_8);
    for (int offset = 0; offset < response.length; offset += chunkSize) {
      decoder.write(response, offset, Math.min(chunkSize, response.length - offset));
    }

    boolean tailCoversUnreadBytes = tailSize >= length - cursorOffset;
    assertThat(decoder.isComplete()).isEqualTo(tailCoversUnreadBytes);
    assertThat(decoder.getRequiredTailSize())
        .isEqualTo(tailCoversUnreadBytes ? 0 : length - cursorOffset);
    assertThat(emitted.toString(UTF_8))
        .isEqualTo(tailCoversUnreadBytes ? content : content.substring(0, cursorOffset));
  }

  @Test
  void longerSecondCopyEmitsOnlyNewBytes() throws IOException {
    ByteArrayOutputStream emitted = new ByteArrayOutputStream();

    new LogEnvelopeDecoder(new LogCursor("x", emitted::writeBytes), Long.MAX_VALUE)
        .write((wrapInEnvelope("one", 99) + wrapInEnvelope("one two", 99)).getBytes(UTF_8));

    assertThat(emitted.toString(UTF_8)).isEqualTo("one two");
  }

  private static String wrapInEnvelope(String content, int tailSize) {
    return "Container: c on n\nLogType:x\nLogLength:"
        + content.length()
        + "\nLogContents:\n"
        + StringUtils.right(content, tailSize)
        + "End of LogType:x.\n****\n\n";
  }
}
