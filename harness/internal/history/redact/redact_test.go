package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func parse(t testing.TB, document string) (object map[string]any) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(document), &object))
	return object
}

func having(t testing.TB, documents ...string) *Set {
	s := NewSet("seatrial-abcde")
	for _, document := range documents {
		s.Learn(parse(t, document))
	}
	return s
}

func quoted(text string) string {
	out, _ := json.Marshal(text)
	return string(out[1 : len(out)-1])
}

func TestAValueIsFoundInEveryUsualEncoding(t *testing.T) {
	const password = `p@ss "wörd"/<&>'%41+😀?`
	s := NewSet("")
	s.Hide(password)
	b64 := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	for name, encoded := range map[string]string{
		"plain":                 password,
		"JSON":                  quoted(password),
		"JSON in JSON":          quoted(quoted(password)),
		"JSON in ASCII":         `p@ss \"w\u00f6rd\"/<&>'%41+\ud83d\ude00?`,
		"Go in ASCII":           strings.Trim(strconv.QuoteToASCII(password), `"`),
		"Python bytes":          `p@ss "w\xc3\xb6rd"/<&>\'%41+\xf0\x9f\x98\x80?`,
		"query":                 url.QueryEscape(password),
		"path":                  url.PathEscape(password),
		"path, twice":           url.PathEscape(url.PathEscape(password)),
		"path, in lower case":   strings.ToLower(url.PathEscape(password)),
		"user info in JSON":     quoted(url.User(password).String()),
		"HTML":                  html.EscapeString(password),
		"SQL":                   strings.ReplaceAll(password, "'", "''"),
		"shell":                 strings.ReplaceAll(password, "'", `'\''`),
		"hex":                   hex.EncodeToString([]byte(password)),
		"Go bytes":              strings.Trim(fmt.Sprintf("%v", []byte(password)), "[]"),
		"base64":                b64(password),
		"base64 with a newline": b64(password + "\n"),
		"base64 after 1 byte":   b64(":" + password),
		"base64 after 2 bytes":  b64("a:" + password + "@host"),
		"base64 for URLs":       base64.RawURLEncoding.EncodeToString([]byte("ab:" + password)),
		"base64 in a query":     url.QueryEscape(b64(password)),
	} {
		assert.Equal(t, "( "+Plain+" )", WithoutDigests(s.Text("( "+encoded+" )")), name)
	}
	assert.Equal(t, `found "`+Plain+"...", WithoutDigests(s.Text(`found "`+password[:12]+"...")), "a value that was cut off")
}

// In these, X is the credential.
func TestAFieldThatSaysSoIsHiddenEverywhere(t *testing.T) {
	for _, document := range []string{
		`{spec: {password: X}}`,
		`{spec: {auth: {adminPassword2: X}}}`,
		`{spec: {password: {value: X}}}`,
		`{spec: {passwords: [X]}}`,
		`{spec: {clientSecret: X}}`,
		`{spec: {apiKey: X}}`,
		`{spec: {s3: {secretKey: X}}}`,
		`{secrets: {db: X}}`,
		`{data: {AWS_SECRET_ACCESS_KEY: X}}`,
		`{data: {PGPASSWORD: X}}`,
		`{data: {DB_PASSWORD_PROD: X}}`,
		`{data: {db.pass: X}}`,
		`{metadata: {annotations: {example.com/access-token: X}}}`,
		`{env: [{name: GITHUB_TOKEN, value: X}]}`,
		`{json: [{op: add, path: /spec/password, value: X}]}`,
		`{args: [--password, X]}`,
		`{args: [--db-password=X]}`,
		`{data: {url: "postgres://app:X@db/app"}}`,
		`{data: {dsn: "host=db password=X sslmode=require"}}`,
		`{data: {app.yaml: "db:\n  password: X\n  user: app\n"}}`,
		`{data: {app.json: '{"token": "X"}'}}`,
		`{data: {redis.conf: "port 6379\nrequirepass X\n"}}`,
		`{data: {init.sql: "CREATE USER app PASSWORD 'X';"}}`,
		`{headers: ["Authorization: Bearer X"]}`,
		`{kind: Secret, stringData: {p: X}}`,
		`{data: {users.xml: "<default><password>X</password></default>"}}`,
		`{data: {site.xml: "<property><name>ssl.keystore.password</name>\n  <value>X</value></property>"}}`,
		`{data: {dsn: "app:X@tcp(db:3306)/app"}}`,
		`{command: [sh, -c, "curl -s -u admin:X localhost"]}`,
		`{data: {line: "logging in with password=b'X'"}}`,
	} {
		for _, credential := range []string{"hunter2hunter2", "Tr0ub4dor.3", "correcthorsebatterystaple"} {
			document := strings.ReplaceAll(document, "X", credential)
			s := having(t, document)
			object := parse(t, document)
			assert.NotContains(t, fmt.Sprint(s.Object(object)), credential, document)
			assert.Equal(t, parse(t, document), object, "the object is shared, and must stay as it was")
			assert.Equal(t, "it is "+s.Marker(credential), s.Text("it is "+credential), document)
		}
	}
}

func TestAShortPasswordIsHiddenAsAWholeWord(t *testing.T) {
	const document = `{spec: {password: root, rootPassword: abc, pinPassword: 4711}}`
	s := having(t, document)
	assert.Equal(t, map[string]any{"password": s.Marker("root"), "rootPassword": s.Marker("abc"), "pinPassword": s.Marker("4711")}, s.Object(parse(t, document))["spec"])
	assert.Equal(t, "u:[redacted]@db, not kube-root-ca or rooted", WithoutDigests(s.Text("u:root@db, not kube-root-ca or rooted")))
}

func TestWhatTheChecksGoByStaysReadable(t *testing.T) {
	documents := []string{
		`{kind: StatefulSet, metadata: {name: shop-database, labels: {app: postgres, token: ring}}, spec: {template: {spec: {
			restartPolicy: Always, automountServiceAccountToken: false, imagePullSecrets: [{name: pull-1}],
			volumes: [{name: tls, secret: {secretName: shop-tls-1, items: [{key: tls.key, path: key.pem}]}}],
			containers: [{name: db, image: "example.com/postgres:16.4", args: [--token-file, /run/token, --password=$(PASSWORD)], env: [
				{name: PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password}}}, {name: PASSWORD_FILE, value: /run/password},
				{name: USE_PASSWORD, value: "true"}, {name: PEER, value: shop-database}]}]}}},
			status: {phase: Running, conditions: [{type: Available, status: "False", reason: Progressing}]}}`,
		`{kind: Database, spec: {tlsSecret: shop-tls-1, passwordPolicy: strict, tokenTTL: 3600s, credentials: /etc/cloud.json}}`,
		`{kind: CustomResourceDefinition, spec: {versions: [{schema: {required: [password], properties: {password: {type: string, format: password}}}}]}}`,
	}
	s := having(t, append(documents, `{kind: Secret, stringData: {password: postgres, a: Running, b: Available, c: Always, d: shop-database, e: database, f: string}}`)...)
	for _, document := range documents {
		assert.Equal(t, parse(t, document), s.Object(parse(t, document)))
	}
	for _, line := range []string{
		`Back-off pulling image "example.com/postgres:16.4"`,
		`Back-off pulling image "example.com/external-secret:v1.2.3"`,
		`{"level":"error","name":"shop-database","secret":"prod/shop-tls-1","error":"cannot read password: context deadline exceeded"}`,
		`secrets "other" is forbidden: User "x" cannot get resource "secrets"`,
		`failed to get secret: Secret "absent" not found`,
		`open /var/run/secrets/kubernetes.io/serviceaccount/token: no such file or directory`,
	} {
		assert.Equal(t, line, s.Text(line))
	}
	assert.Equal(t, map[string]any{"password": s.Marker("postgres")}, s.Object(map[string]any{"password": "postgres"}))
}

func TestAPasswordIsHiddenInALabelToo(t *testing.T) {
	s := having(t, `{password: Tr0ub4dor.3}`)
	const document = `{metadata: {labels: {a: Tr0ub4dor.3, Tr0ub4dor.3: b}}, status: {reason: "Tr0ub4dor.3 is wrong"}}`
	s.Learn(parse(t, document))
	assert.NotContains(t, fmt.Sprint(s.Object(parse(t, document))), "Tr0ub4dor")
}

func TestALogLineThatNamesACredentialLosesIt(t *testing.T) {
	for line, want := range map[string]string{
		`{"msg":"config","body":"{\"password\":\"plain\"}"}`:                             `{"msg":"config","body":"{\"password\":\"[redacted]\"}"}`,
		`connecting with {User:app Password:plain}`:                                      `connecting with {User:app Password:[redacted]}`,
		`GET /v1?access_token=abcdef&x=1`:                                                `GET /v1?access_token=[redacted]&x=1`,
		`generated password: Xy12ab34 for app`:                                           `generated password: [redacted] for app`,
		`dial amqp://guest:p%40ss@mq:5672/`:                                              `dial amqp://guest:[redacted]@mq:5672/`,
		`as eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJzb21lb25lIn0.c2lnbmF0dXJl`:                   `as [redacted]`,
		"-----BEGIN EC PRIVATE KEY-----\nbm90IGEg\na2V5\n-----END EC PRIVATE KEY-----\n": "-----BEGIN EC PRIVATE KEY-----\n[redacted]\n-----END EC PRIVATE KEY-----\n",
	} {
		assert.Equal(t, want, WithoutDigests(NewSet("").Text(line)))
	}
}

func TestDigestsLeaveOutTheNamespace(t *testing.T) {
	assert.Equal(t, NewSet("run-a").Digest("db.run-a.svc"), NewSet("run-b").Digest("db.run-b.svc"))
	assert.NotEqual(t, NewSet("run-a").Digest("db.run-a.svc"), NewSet("run-a").Digest("mq.run-a.svc"))
}

func FuzzText(f *testing.F) {
	f.Add(`password="a\u0041%41&amp;`, ` [redacted:12 token: x`)
	f.Fuzz(func(t *testing.T, before, after string) {
		const credential = "Tr0ub4dor!3"
		s := NewSet("")
		s.Hide(credential)
		assert.NotContains(t, s.Text(before+credential+after), credential)
	})
}

func BenchmarkText(b *testing.B) {
	s := NewSet("")
	for i := range 1000 {
		s.Hide(digest(strconv.Itoa(i)))
	}
	const line = `{"level":"error","msg":"Reconciler error","controller":"site","name":"shop","error":"secrets \"shop\" is forbidden"}`
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		s.Text(line)
	}
}
