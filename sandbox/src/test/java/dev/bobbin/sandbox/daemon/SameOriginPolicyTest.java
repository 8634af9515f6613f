package dev.bobbin.sandbox.daemon;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SameOriginPolicyTest {
  @ParameterizedTest
  @CsvSource({
    // Host, Origin, Sec-Fetch-Site, Referer, allowed
    "localhost:1,,,, true",
    "127.0.0.1:1,, none,, true",
    "localhost:2,, same-site, http://localhost:1/cluster, true",
    "localhost:2, http://localhost:1, same-site,, true",
    "page.example:1,, same-origin,, false",
    "localhost.page.example:1,,,, false",
    ",,,, false",
    "localhost:1, http://page.example, cross-site,, false",
    "localhost:1, null, cross-site,, false",
    "localhost:1, http://localhost:8000, same-site,, false",
    "localhost:1,, same-site, http://localhost:10/, false",
    "localhost:1,, cross-site,, false"
  })
  void allowsOnlyDirectRequestsAndSandboxOrigins(
      String host, String origin, String fetchSite, String referrer, boolean expected) {
    Map<String, String> headers = new HashMap<>();
    headers.put("Host", host);
    headers.put("Origin", origin);
    headers.put("Sec-Fetch-Site", fetchSite);
    headers.put("Referer", referrer);

    assertThat(new SameOriginPolicy(Set.of("localhost:1", "localhost:2")).isAllowed(headers::get))
        .isEqualTo(expected);
  }
}
