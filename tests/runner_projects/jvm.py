"""Maven and Gradle, with JUnit 4 and 5."""

import re
from pathlib import Path

from runner_projects.common import ODD, USUAL, Project, under

MAVEN_REPOSITORY = Path("/usr/share/maven-repo")


def pom(*dependencies):
    """Maven runs offline, on Debian's jars."""

    def newest(name):
        found = (MAVEN_REPOSITORY / f"org/apache/maven/plugins/maven-{name}-plugin").glob("*/*.jar")
        versions = (each.parent.name for each in found)
        return max(versions, key=lambda each: [*map(int, re.findall(r"\d+", each))], default="")

    plugins = "".join(
        f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{newest(name)}</version></plugin>"
        for name in ("resources", "compiler", "surefire")
    )
    form = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
    return f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>acme</groupId><artifactId>shop</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies>{"".join(form.format(*each.split(":")) for each in dependencies)}</dependencies>
<build><plugins>{plugins}</plugins></build></project>
"""


CART_JAVA = {
    "src/main/java/shop/Cart.java": "package shop; class Cart { static int share(int n) { return 1 / n; } }"
}
JAVA_TESTS = """
    static void note(String word) throws Exception {
        try (var file = new java.io.FileWriter(System.getenv("NOTE"), true)) { file.write(word + "\\n"); }
    }
    @Test public void addsMore() throws Exception { note("other"); }
    @Test public void dies() { if (System.getenv("DIE") != null) System.exit(0); }
    @Test public void rounds() { assertEquals(2, Cart.share(1)); }
    @Test public void divides() { Cart.share(0); }
    @Test public void slips() { Integer.parseInt("x"); }
"""
JUNIT_4 = f"""package shop;
import static org.junit.Assert.*;
import org.junit.*;
public class CartTest {{{JAVA_TESTS}
    static int tries;
    @Test public void adds() throws Exception {{ note("one"); }}
    @Test public void wobbles() {{ assertEquals(1, tries++); }}
    @Ignore @Test public void remote() {{}}
}}"""
SIZES_4 = """package shop;
import org.junit.*;
import org.junit.runners.Parameterized;
@org.junit.runner.RunWith(Parameterized.class)
public class SizesTest {
    @Parameterized.Parameters public static Object[] all() { return new Object[] {1, 2}; }
    @Parameterized.Parameter public int size;
    @Test public void fits() { Assert.assertEquals(1, size); }
}"""
JUNIT_5 = f"""package shop;
import static org.junit.jupiter.api.Assertions.*;
import org.junit.jupiter.api.*;
import org.junit.jupiter.params.*;
import org.junit.jupiter.params.provider.*;
@DisplayName("A cart")
class CartTest {{{JAVA_TESTS}
    @Disabled @Test void remote() {{}}
    @ParameterizedTest @ValueSource(ints = {{1, 2}}) void sizes(int size) {{ assertEquals(1, size); }}
    @ParameterizedTest @ValueSource(ints = {{1}}) void weighs(int size) {{}}
    @Nested @DisplayName("when empty") class Empty {{
        @Test @DisplayName("{ODD}") void adds() throws Exception {{ note("one"); }}
        @Test void addsMore() throws Exception {{ note("other"); }}
    }}
}}"""
CART_TEST, SIZES_TEST = (f"src/test/java/shop/{name}Test.java" for name in ("Cart", "Sizes"))
JAVA_VERDICTS = {**USUAL, "addsMore": "passed", "dies": "passed"}
SIZES_VERDICTS = under("shop.SizesTest::fits", **{"[0]": "passed", "[1]": "assertion"})
MAVEN = f"mvn -o -q -Dmaven.repo.local={MAVEN_REPOSITORY}"
SUREFIRE = str(MAVEN_REPOSITORY / "org/apache/maven/plugins/maven-surefire-plugin")
JUPITER = str(MAVEN_REPOSITORY / "org/junit/jupiter")
MAVEN_4 = Project(
    ("mvn", SUREFIRE),
    f"{MAVEN} -Dsurefire.rerunFailingTestsCount=1 test",
    {**CART_JAVA, "pom.xml": pom("junit:junit:4.x"), CART_TEST: JUNIT_4, SIZES_TEST: SIZES_4},
    under("shop.CartTest::", **JAVA_VERDICTS, adds="passed", wobbles="flaky") | SIZES_VERDICTS,
    "shop.CartTest::adds",
)
MAVEN_5 = Project(
    ("mvn", SUREFIRE, JUPITER),
    f"{MAVEN} test",
    {
        **CART_JAVA,
        "pom.xml": pom(*(f"org.junit.jupiter:junit-jupiter-{each}:debian" for each in ("engine", "params"))),
        CART_TEST: JUNIT_5,
    },
    under("shop.CartTest::", **JAVA_VERDICTS)
    | under("shop.CartTest::", **{"sizes{int}[1]": "passed", "sizes{int}[2]": "assertion"})
    | {"shop.CartTest::weighs{int}[1]": "passed"}
    | under("shop.CartTest$Empty::", adds="passed", addsMore="passed"),
    "shop.CartTest$Empty::adds",
)
BUILD_GRADLE = """plugins { id 'java' }
dependencies {
    testImplementation fileTree('/usr/share/java').matching {
        for (name in ['jupiter-api', 'jupiter-engine', 'jupiter-params', 'vintage-engine', 'platform-commons',
                      'platform-engine', 'platform-launcher']) include "junit-${name}.jar"
        include 'junit4.jar', 'hamcrest.jar', 'opentest4j.jar', 'apiguardian-api.jar', 'univocity-parsers.jar'
    }
}
test { useJUnitPlatform(); failFast = true }
"""
GRADLE = Project(
    ("gradle", JUPITER),
    "gradle --offline test",
    {
        **CART_JAVA,
        "settings.gradle": "rootProject.name = 'shop'\n",
        "build.gradle": BUILD_GRADLE,
        CART_TEST: JUNIT_5,
        SIZES_TEST: SIZES_4,
    },
    {f"shop.CartTest::{name}()": verdict for name, verdict in JAVA_VERDICTS.items()}
    | under("shop.CartTest::", **{"sizes(int)[1]": "passed", "sizes(int)[2]": "assertion"})
    | {"shop.CartTest::weighs(int)[1]": "passed"}
    | under("shop.CartTest$Empty::", **{"adds()": "passed", "addsMore()": "passed"})
    | SIZES_VERDICTS,
    "shop.CartTest$Empty::adds()",
)
