package dev.bobbin.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.bobbin.io.RelativePaths;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Heuristics that recognize a secret by a file's name or by the start of its content. */
final class SecretDetector {
  private static final int HEAD_BYTES = 1 << 20;
  private static final String KEYTAB_MAGIC = "\5\2\0\0";

  private static final Pattern CODE_NAME = Pattern.compile("(?s).*\\.(py|so(\\.\\d+)*)");
  // In these files, an unquoted value is an expression, not a literal.
  private static final Pattern PROGRAM_SOURCE_NAME =
      Pattern.compile("(?s).*\\.(pyi?|js|java|scala)");
  private static final Pattern ALWAYS_EXCLUDED_NAME =
      Pattern.compile(
          "\\.env([._-].*|rc)?|.*\\.(env|key|keytab|kt|p12|pfx|jks|jceks|keystore|ppk)"
              + "|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|krb5cc.*|credentials"
              + "|\\.(netrc|pgpass|pypirc|git-credentials|ssh|aws|gnupg|kube|docker)",
          Pattern.CASE_INSENSITIVE);
  // Not `tokens`, and `token` only in data files: parsers and language models use those names.
  private static final Pattern SECRET_NAME =
      Pattern.compile(
          "(.*[._-])?(secrets?|credentials?|creds|passw(or)?ds?|api[_-]?keys?|service[_-]?account"
              + "|local_settings|kubeconfig|token(?=(\\.(?!py|so)\\w+)?$))([._-].*)?"
              + "|\\.(s3cfg|databrickscfg|boto|npmrc|my\\.cnf|htpasswd|dockercfg|condarc)"
              + "|.*\\.(tfstate|tfvars|p8|kdbx)",
          Pattern.CASE_INSENSITIVE);

  private static final Pattern KEY_HEADER = Pattern.compile("-----BEGIN [A-Z ]*PRIVATE KEY");
  // Source code that parses keys has the header too, but no Base64 after it.
  private static final Pattern KEY_WITH_BODY =
      Pattern.compile(KEY_HEADER + "(?s:.){0,200}?[A-Za-z0-9+/]{40}");
  private static final Pattern SHELL_ASSIGNMENT =
      Pattern.compile("(?i)(pass|pwd|secret|token|key|cred|auth)\\w{0,40}=[\"']?[^\\s$\"'/]");

  // Excludes placeholders, such as ${NAME} or <password>, and paths.
  private static final String PASSWORD =
      "(?!(?:null|none|true|false)\\b)[^\\s\"'$%{<\\[*/,][^\\s\"']{2}";
  private static final String TOKEN = "[\\w+][\\w+/=.~-]{7}";
  private static final List<Rule> CODE_RULES = createRules(true);
  private static final List<Rule> DATA_RULES = createRules(false);

  /**
   * {@code pattern} is matched only at occurrences of {@code keyword}, which are far faster to
   * find.
   */
  private record Rule(String keyword, Pattern pattern) {
    boolean matches(String text, String lowerCaseText) {
      Matcher matcher = pattern.matcher(text);
      for (int index = lowerCaseText.indexOf(keyword);
          index >= 0;
          index = lowerCaseText.indexOf(keyword, index + 1)) {
        if (matcher.region(index, text.length()).lookingAt()) {
          return true;
        }
      }
      return false;
    }
  }

  private SecretDetector() {}

  static boolean isCodeName(String name) {
    return CODE_NAME.matcher(name).matches();
  }

  static boolean isAlwaysExcludedName(String name) {
    return ALWAYS_EXCLUDED_NAME.matcher(name).matches() && !isCodeName(name);
  }

  static boolean isSecretName(String name) {
    return SECRET_NAME.matcher(name).matches() && !name.endsWith(".class");
  }

  /** Reads the start of {@code content} as one character per byte, or per code unit for UTF-16. */
  static String readHead(InputStream content) throws IOException {
    String head = new String(content.readNBytes(HEAD_BYTES), ISO_8859_1);
    return head.startsWith("\377\376") || head.startsWith("\376\377")
        ? head.replace("\0", "")
        : head;
  }

  /** Whether {@code head} is a keytab or has a PEM private key. */
  static boolean containsKey(String path, String head) {
    return head.startsWith(KEYTAB_MAGIC)
        || (head.contains("PRIVATE KEY")
            && (isCodeName(path) || head.indexOf('\0') >= 0 ? KEY_WITH_BODY : KEY_HEADER)
                .matcher(head)
                .find());
  }

  /** Whether {@code head} is text with a literal password, token or access key. */
  static boolean containsCredential(String path, String head) {
    if (head.indexOf('\0') >= 0) {
      return false;
    }
    String lowerCaseHead = head.toLowerCase(Locale.ROOT);
    return (PROGRAM_SOURCE_NAME.matcher(path).matches() ? CODE_RULES : DATA_RULES)
            .stream().anyMatch(rule -> rule.matches(head, lowerCaseHead))
        || (RelativePaths.getFileName(path).endsWith(".sh")
            && SHELL_ASSIGNMENT.matcher(head).find());
  }

  private static List<Rule> createRules(boolean forCode) {
    // password = "x", env["PASSWORD"] = "x", "password": "x", option("password", "x")
    String beforeLiteral =
        "(?:(?:[\"']]?|: ?str)? {0,3}[=:] {0,3}|[\"'], ?(?=[\"'][^\"'\\n]{1,200}[\"']\\)))[rb]?[\"']";
    // password: x, <password>x, <name>password</name><value>x
    String separator =
        forCode
            ? beforeLiteral
            : "(?:" + beforeLiteral + "|[ \\t]{0,20}[=:][ \\t]{0,3}|>|</name>\\s{0,80}<value>)";
    return Stream.of(
            Stream.of("password", "passwd", "passphrase", "pwd", "_pass")
                .map(keyword -> createRule(keyword, "(?i)" + keyword + separator + PASSWORD)),
            Stream.of("secret", "token")
                .map(keyword -> createRule(keyword, "(?i)" + keyword + separator + TOKEN)),
            Stream.of("api", "access", "secret", "account", "private")
                .map(keyword ->
                    createRule(keyword, "(?i)" + keyword + "[._-]?key" + separator + TOKEN)),
            Stream.of(
                createRule(
                    "://", "://[^/\\s:@\"']{0,100}:(?!\\d+/)[^\\s@\"'$%{<*][^\\s@\"']{0,200}@"),
                createRule("akia", "AKIA[0-9A-Z]{16}"),
                createRule("ghp_", "ghp_\\w{36}"),
                createRule("github_pat_", "github_pat_\\w{36}"),
                createRule("xox", "xox[abp]-\\d{8}"),
                createRule("dapi", "dapi[0-9a-f]{32}")))
        .flatMap(rules -> rules)
        .toList();
  }

  private static Rule createRule(String keyword, String regex) {
    return new Rule(keyword, Pattern.compile(regex));
  }
}
