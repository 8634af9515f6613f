package dev.bobbin.report;

import dev.bobbin.io.ClassPathResources;
import dev.bobbin.text.Text;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.text.StringEscapeUtils;

/** Builds an HTML page. Every format argument is escaped, so it cannot inject markup. */
final class HtmlWriter {
  private final StringBuilder body = new StringBuilder();

  HtmlWriter add(String markup, Object... arguments) {
    body.append(
            String.format(
                Locale.ROOT,
                markup,
                Stream.of(arguments)
                    .map(it -> it instanceof Number ? it : escape(it.toString()))
                    .toArray()))
        .append('\n');
    return this;
  }

  void addTable(List<String> headings, List<List<String>> rows) {
    add("<table><tr>");
    headings.forEach(heading -> add("<th>%s", heading));
    for (List<String> row : rows) {
      add("<tr>");
      row.forEach(cell -> add("<td>%s", cell));
    }
    add("</table>");
  }

  void addLines(List<String> lines) {
    body.append(
        lines.stream()
            .map(line -> "<span>" + escape(line) + "</span>")
            .collect(Collectors.joining("", "<pre>", "</pre>\n")));
  }

  /**
   * The Content-Security-Policy allows only the embedded script and style, and no network requests.
   */
  String toDocument(String title) throws IOException {
    String style = ClassPathResources.readText(HtmlWriter.class, "page.css");
    String script = ClassPathResources.readText(HtmlWriter.class, "page.js");
    return """
    <!doctype html>
    <html lang="en">
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src '%s'; script-src '%s'">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>%s</title>
    <style>%s</style>
    %s<script>%s</script>
    </html>
    """
        .formatted(
            computeCspHash(style), computeCspHash(script), escape(title), style, body, script);
  }

  private static String computeCspHash(String text) {
    return "sha256-" + Base64.getEncoder().encodeToString(DigestUtils.sha256(text));
  }

  private static String escape(String text) {
    return StringEscapeUtils.escapeHtml4(
        Text.stripAnsiEscapes(text).replaceAll("[\\p{Cc}&&[^\n\t]]", ""));
  }
}
