# These targets build offline from Debian's packages. Elsewhere, use Maven itself: see README.md.
JAR       := target/headgate-client-0.1.0.jar
SOURCES   := $(shell find src/main -name '*.java')
TESTS     := $(shell find src/test example -name '*.java')
LIBRARIES := $(shell test/classpath)
# These runs are too short for the optimising compiler to pay.
QUICK     := -XX:TieredStopAtLevel=1 -XX:+UseSerialGC

.PHONY: prerequisites lint test dist driver

prerequisites:
	@test/prerequisites

# The compiler is the type checker, and fails on a warning.
lint: $(JAR)
	JAVA_ARGS='$(QUICK)' checkstyle -c checkstyle.xml src example

# The tests see only a copy of the jar, outside the checkout.
test: target/tests.jar
	@test -x '$(HEADGATE_BINARY)' || { echo 'HEADGATE_BINARY must be the path of a built server' >&2; exit 1; }
	@dir=$$(mktemp -d) && trap 'rm -rf "$$dir"' EXIT && cp $(JAR) $< "$$dir" && cd "$$dir" && \
		HEADGATE_BINARY='$(abspath $(HEADGATE_BINARY))' java $(QUICK) -Djava.io.tmpdir="$$dir" -cp "$$dir/*:$(LIBRARIES)" \
		org.junit.runner.JUnitCore $(addprefix io.github.headgatequota.,$(basename $(notdir $(filter %Test.java,$(TESTS)))))

dist: $(JAR)
	mkdir -p ../../dist
	cp $(JAR) ../../dist/

driver: target/tests.jar

$(JAR): pom.xml $(SOURCES) | prerequisites
	rm -rf target/classes $@
	MAVEN_OPTS='$(QUICK)' mvn --batch-mode --quiet --offline -Pdebian -Dmaven.repo.local=/usr/share/maven-repo compiler:compile jar:jar

target/tests.jar: $(JAR) $(TESTS)
	rm -rf target/tests
	@javac $(addprefix -J,$(QUICK)) -parameters -encoding UTF-8 -proc:none -d target/tests -cp '$(JAR):$(LIBRARIES)' $(TESTS)
	jar --create --file $@ -C target/tests .
