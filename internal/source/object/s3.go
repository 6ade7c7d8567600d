package object

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

const (
	s3Scheme = "s3://"
	// The SDK's settings are loaded again after a refusal, but at most once in reloadPause.
	reloadPause = time.Second
)

// An s3Store takes its settings and credentials from where the SDK finds them.
type s3Store struct {
	mu      sync.Mutex
	session *session
	// routes has what each bucket has been found to need.
	routes map[string]route
}

// A session is one loading of the SDK's settings.
type session struct {
	client *s3.Client
	loaded time.Time
}

// A route is how to address a bucket. Its zero value is as the settings say.
type route struct {
	region   string
	unsigned bool
}

func (r route) apply(o *s3.Options) {
	o.Region = cmp.Or(r.region, o.Region, "us-east-1")
	if r.unsigned {
		o.Credentials = nil
	}
}

// errNoCredentials stands for any failure to get them, whose own text may quote a secret.
var errNoCredentials = errors.New("no credentials")

type discreet struct{ aws.CredentialsProvider }

func (d discreet) Retrieve(ctx context.Context) (aws.Credentials, error) {
	credentials, err := d.CredentialsProvider.Retrieve(ctx)
	if err != nil {
		return credentials, errNoCredentials
	}
	return credentials, nil
}

// current gives the session, which is loaded afresh if it is the stale one.
func (s *s3Store) current(ctx context.Context, stale *session) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session != nil && (s.session != stale || time.Since(stale.loaded) < reloadPause) {
		return s.session, nil
	}
	settings, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(tune)))
	if missing, found := errors.AsType[config.SharedConfigProfileNotExistError](err); found {
		return nil, final{errors.New("the AWS profile " + missing.Profile + " does not exist")}
	} else if err != nil {
		return nil, final{errors.New("the AWS settings cannot be loaded; check the AWS_* variables and the files in ~/.aws")}
	}
	s.session = &session{loaded: time.Now(), client: s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Retryer, o.Credentials = aws.NopRetryer{}, discreet{o.Credentials}
		o.UsePathStyle = o.BaseEndpoint != nil // few stores but Amazon's have a host for each bucket
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})}
	return s.session, nil
}

func (s *s3Store) route(bucket string) route {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.routes[bucket]
}

func (s *s3Store) setRoute(bucket string, r route) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.routes == nil {
		s.routes = map[string]route{}
	}
	s.routes[bucket] = r
}

// A request is sent with some options. It has its bucket and key already.
type request func(*s3.Client, func(*s3.Options)) error

// send makes a request by the bucket's route. If that is refused, it tries the credentials as they are
// now, and then none, as a public bucket allows.
func (s *s3Store) send(ctx context.Context, bucket string, do request) error {
	used, err := s.current(ctx, nil)
	if err != nil {
		return err
	}
	r := s.route(bucket)
	denied := func(err error) bool { return errors.Is(err, fs.ErrPermission) || errors.Is(err, errNoCredentials) }
	signed := s.sendBy(used, bucket, &r, do)
	if !denied(signed) {
		return signed
	}
	fresh, err := s.current(ctx, used)
	if err != nil {
		return err
	}
	if fresh != used || r.unsigned {
		r.unsigned = false
		if signed = s.sendBy(fresh, bucket, &r, do); !denied(signed) {
			return signed
		}
	}
	r.unsigned = true
	if err := s.sendBy(fresh, bucket, &r, do); !denied(err) {
		return err
	}
	why, refused := errors.AsType[refusal](signed)
	switch {
	case !refused:
		return refusal{status: http.StatusForbidden, advice: "it is not public, and no AWS credentials could be loaded; " +
			"set AWS_PROFILE or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or sign in again"}
	case why.expired():
		why.advice = "the AWS credentials have expired; renew them"
	default:
		why.advice = "check that the AWS credentials are right, and may list and read it"
	}
	return why
}

// sendBy follows the store to the bucket's region, and remembers a route that works.
func (s *s3Store) sendBy(used *session, bucket string, r *route, do request) error {
	err := do(used.client, r.apply)
	response, answered := errors.AsType[*smithyhttp.ResponseError](err)
	if answered && response.Response.Response != nil && response.HTTPStatusCode() >= 300 {
		why := refusal{status: response.HTTPStatusCode()}
		if named, found := errors.AsType[smithy.APIError](err); found {
			why.code = named.ErrorCode()
		}
		region := response.Response.Header.Get("X-Amz-Bucket-Region")
		if region != "" && r.region == "" && why.status <= http.StatusBadRequest {
			r.region = region
			return s.sendBy(used, bucket, r, do)
		} else if why.status == http.StatusNotFound {
			s.setRoute(bucket, *r)
		}
		return why
	}
	if err == nil {
		s.setRoute(bucket, *r)
	} else if !answered && !errors.Is(err, errNoCredentials) {
		return final{errors.New("no request can be made for it; check its bucket's name, AWS_REGION and AWS_ENDPOINT_URL")}
	}
	return err
}

func split(url string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(url, s3Scheme), "/")
	return bucket, key
}

// bare is an ETag without its quotes, which some stores leave out of listings.
func bare(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

func (s *s3Store) stat(ctx context.Context, url string) (info Info, err error) {
	bucket, key := split(url)
	if key == "" {
		return info, final{fs.ErrNotExist}
	}
	err = s.send(ctx, bucket, func(client *s3.Client, options func(*s3.Options)) error {
		out, err := client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &bucket, Key: &key}, options)
		if err == nil {
			info = Info{url, aws.ToInt64(out.ContentLength), bare(out.ETag), aws.ToTime(out.LastModified)}
		}
		return err
	})
	return info, err
}

func (s *s3Store) list(ctx context.Context, prefix, token string) (page []Info, next string, err error) {
	bucket, key := split(prefix)
	// XML cannot hold every character of a key.
	input := &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &key, EncodingType: types.EncodingTypeUrl}
	if token != "" {
		input.ContinuationToken = &token
	}
	var out *s3.ListObjectsV2Output
	err = s.send(ctx, bucket, func(client *s3.Client, options func(*s3.Options)) (err error) {
		out, err = client.ListObjectsV2(ctx, input, options)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	for _, o := range out.Contents {
		key := aws.ToString(o.Key)
		if out.EncodingType == types.EncodingTypeUrl {
			if key, err = url.QueryUnescape(key); err != nil {
				return nil, "", err
			}
		}
		if !strings.HasSuffix(key, "/") { // as the marks of folders do
			page = append(page, Info{s3Scheme + bucket + "/" + key, aws.ToInt64(o.Size), bare(o.ETag), aws.ToTime(o.LastModified)})
		}
	}
	if !aws.ToBool(out.IsTruncated) {
		return page, "", nil
	}
	if next = aws.ToString(out.NextContinuationToken); next == "" || next == token {
		return nil, "", final{errors.New("the store cut its listing short, and gave no way to go on")}
	}
	return page, next, nil
}

func (s *s3Store) open(ctx context.Context, info Info, from, to int64) (io.ReadCloser, error) {
	if info.Version == "" {
		return nil, final{errors.New("the store gives it no ETag, so its changes could not be seen")}
	}
	bucket, key := split(info.URL)
	input := &s3.GetObjectInput{Bucket: &bucket, Key: &key, Range: new(byteRange(from, to)), IfMatch: new(`"` + info.Version + `"`)}
	var out *s3.GetObjectOutput
	err := s.send(ctx, bucket, func(client *s3.Client, options func(*s3.Options)) (err error) {
		out, err = client.GetObject(ctx, input, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := checkRange(info, from, to, bare(out.ETag), aws.ToString(out.ContentRange)); err != nil {
		_ = out.Body.Close()
		return nil, err
	}
	return out.Body, nil
}
